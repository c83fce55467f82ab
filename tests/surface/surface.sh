#!/usr/bin/env bash
# Uses every command and flag of `pixfuse`, which is on the PATH. Later releases must pass it as it
# stands, so add to it, and change nothing. It writes in the current folder.
# shellcheck disable=SC2016
set -eEu -o pipefail
trap 'echo "line $LINENO does not hold" >&2' ERR

# usage: COMMAND | has TEXT...
has() {
  local printed text
  printed=$(cat)
  for text in "$@"; do [[ $printed == *"$text"* ]]; done
}

# usage: fails STATUS COMMAND...
fails() {
  local status=0
  "${@:2}" || status=$?
  [ "$status" = "$1" ]
}

pixfuse --version | has 'pixfuse '
pixfuse devices | has cpu
pixfuse steps box | has 'box SIZE'
pixfuse steps --markdown | has '## box'
fails 2 pixfuse run guassian a.png -o b.png
fails 1 pixfuse run gray absent.png -o b.png

# Files and folders.
mkdir in sweep
echo 'P2 2 1 255 10 200' >in/a.pgm
cp in/a.pgm in/b.pgm
echo 1,1 >kernel.csv
pixfuse run 'add $n | convolve @kernel.csv' in/ -o out/ --set n=2 --format png --save effort=1 \
  --keep exif --orient=false --decode exact --device cpu --threads 1 --max-pixels 9 --max-memory 1G
pixfuse run stats out/a.png --json | has '"file": "out/a.png"' '"frame": 0' '"min": [107]' \
  '"max": ' '"mean": ' '"deviation": '
ls in/*.pgm | pixfuse run count --from - --csv | has file,frame,count in/b.pgm,0,2
pixfuse run '' - --output - --format npy --layout chw <in/a.pgm | tr -d '\0' | has '(1, 1, 2)'
for _ in 1 2; do pixfuse run invert in/ --in-place --resume -q; done
pixfuse run stats in/a.pgm --quiet --json | has '"max": [245]'
mkdir many
for name in {a..f}; do cp in/a.pgm "many/$name.pgm"; done
pixfuse run '' many/ -o out/ --shard 0/2 --dry-run --csv >shard.csv
[ "$(xargs <shard.csv)" = 'file,output many/a.pgm,out/a.pgm many/c.pgm,out/c.pgm many/d.pgm,out/d.pgm' ]

# Video.
pixfuse live 'gray | add $n' test --set n=1 --size 128x96 --fps 50 --frames 3 --timeout 9 --orient \
  --record live.mkv --save codec=ffv1 --no-window --device cpu --threads 1 --max-pixels 99999
pixfuse live count test --frames 1 --no-window --json | has '"file": "test"' '"time": ' '"count": '
pixfuse live count test --frames 1 --no-window --csv | has file,frame,time,count
pixfuse run '' live.mkv -o frame.png --frames 1:2
pixfuse run count live.mkv --frames 0s::2 --sample 1 --csv | has live.mkv,
pixfuse run '' in/ -o lapse.y4m --fps 4
pixfuse run count lapse.y4m --csv | has file,frame,time,count lapse.y4m,1,0.25,2

# Focus.
for z in 0 1 2 3 4; do
  pixfuse run "gaussian $(((z - 2) ** 2 + 1))" frame.png -o "sweep/z$z.png"
done
pixfuse focus sweep/ --start 10 --step 2 --unit mm --measure tenengrad --region 0,0,99,90 \
  --channel 0 --pre 'add $n' --set n=1 --grid 2x2 --best best.png --plot plot.svg --map map.png \
  --orient --device cpu --threads 1 --max-pixels 99999 --json |
  has '"sweep": ' '"best": 2' '"peak": 14' '"status": ' '"rivals": []' '"strength": ' \
    '"file": "sweep/z2.png"' '"page": 0' '"measure": "tenengrad"' '"scores": [' '"cells": [['
cmp best.png sweep/z2.png
test -s plot.svg -a -s map.png
pixfuse run '' live.mkv -o stack.npy --layout nhw
echo stack.npy | pixfuse focus --from - --layout nhw --time 0 --each --csv |
  has sweep,best,peak,status,strength,file
ls sweep/* | pixfuse sharpness --from - --below 99 --orient --device cpu --threads 1 \
  --max-pixels 99999999 --json | has '"file": ' '"frame": 0' '"score": ' '"sharpest": ['
pixfuse sharpness stack.npy --layout nhw --csv | has file,frame,score stack.npy,2,
pixfuse autofocus --range=0:4 --move 'ln -sf sweep/z{z}.png seen' --grab 'cp seen {file}' \
  --format png --resolution 1 --tolerance 1 --backlash 0 --start 0 --max-frames 20 --settle 0 \
  --timeout 60 --measure tenengrad --region 0,0,99,90 --channel 0 --pre 'add $n' --set n=1 \
  --device cpu --threads 1 --max-pixels 99999 --plot search.svg --json |
  has '"position": 2' '"status": ' '"rivals": []' '"frames": ' '"positions": [' '"scores": ['
fails 1 pixfuse autofocus --range=0:4 --move 'true {z}' --camera test --size 32x24 --fps 500 \
  --pre 'multiply 0' --max-frames 9

# Plans and times.
pixfuse explain 'box $n' --set n=3 --size 64x48 --channels 1 --type u16 --device cuda --threads 1 \
  --max-pixels 9999 --json |
  has '"pipeline": ' '"device": "cuda:0"' '"input": {"width": 64, "height": 48, "channels": 1' \
    '"type": "u16"' '"output": ' '"kernels": 1' '"passes": [{"method": ' '"operations": ['
pixfuse bench 'box $n' --set n=3 --size 64x48 --channels 1 --type f32 --batch 2 --device cpu \
  --threads 1 --max-pixels 9999 --json | has '"batch": 2' '"kernels": 1' '"ms": ' '"floor_ms": '

# Keeping files safe, and limits on memory.
pixfuse run '' in/a.pgm -o safe/ --keep all --strip gps --overwrite
pixfuse run invert safe/ --in-place --allow-loss
pixfuse focus sweep/ --best 'safe/{name}.png' --keep all --strip gps --overwrite --max-memory 1G
pixfuse sharpness sweep/ --max-memory 1G
pixfuse live count test --frames 1 --no-window --max-memory 1G
fails 1 pixfuse autofocus --range=0:4 --move 'true {z}' --camera test --max-memory 1K
pixfuse explain gray --max-memory 1G
pixfuse bench gray --size 64x48 --device cpu --max-memory 1G

# Picking from a file.
pixfuse run stats stack.npy --layout nhw --series 0 --level 0 --channel 0 --plane 2 --time 0 \
  --palette indices --csv | has file,frame,z,channel,min stack.npy,0,2,0,
pixfuse sharpness stack.npy --layout nhw --series 0 --level 0 --channel 0 --plane 1 --time 0 \
  --palette colours --json | has '"z": 1'
pixfuse focus sweep/ --series 0 --level 0 --plane 0 --palette colours --json | has '"best": 2'
pixfuse autofocus --range=0:4 --move 'ln -sf sweep/z{z}.png seen' --grab 'cp seen {file}' \
  --resolution 1 --series 0 --level 0 --plane 0 --time 0 --palette colours | has 'position  2'
pixfuse run stats stack.npy --layout nhw --type f32 --nodata 0 --csv | has stack.npy,2,
pixfuse sharpness sweep/ --type f32 --nodata 0 | has z2.png
pixfuse focus sweep/ --type f32 --nodata 0 --json | has '"best": 2'
pixfuse autofocus --range=0:4 --move 'ln -sf sweep/z{z}.png seen' --grab 'cp seen {file}' \
  --resolution 1 --type f32 --nodata 0 | has 'position  2'
echo stack.npy | pixfuse info --from - --layout nhw --orient --json |
  has '"file": ' '"format": "NPY"' '"width": 128' '"height": 96' '"channels": 1' '"type": "u8"' \
    '"pages": 3' '"fps": null' '"series": [{' '"alpha": false' '"white": 255' '"name": ""' \
    '"levels": [[128, 96]]' '"axes": {"c": 1, "z": 3, "t": 1}' '"order": ' '"channel_names": []' \
    '"dpi": ' '"pixel_size": ' '"spacing": ' '"interval": ' '"profile": ' '"metadata": []' '"notes": []'
