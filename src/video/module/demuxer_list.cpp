#include "video/module/demuxer_list.hpp"

extern "C" {
#include <libavutil/avstring.h>
}

namespace pixfuse::video {
namespace {

/// Among those that are left out are `concat`, `dash`, `hls`, `image2`, `imf`, `sdp` and `vobsub`.
constexpr const char* kListedDemuxers =
    // Containers
    "asf,avi,dv,flv,gxf,ivf,ivr,kux,live_flv,lxf,matroska,mov,mpeg,mpegts,nsv,nut,nuv,ogg,pva,rm,"
    "swf,ty,vivo,wtv,yuv4mpegpipe,mxf,"
    // Bare streams
    "av1,avs2,avs3,cavsvideo,dirac,dnxhd,evc,h261,h263,h264,hevc,m4v,mjpeg,mjpeg_2000,mpegvideo,"
    "mpjpeg,obu,vc1,vc1test,vvc,"
    // Cameras and recorders
    "cine,dhav,ifv,ingenient,iv8,lmlm4,luodat,lvf,mlv,msnwctcp,mtv,mxg,nc,r3d,sdr2,ser,smjpeg,"
    // Animations, and images that follow one another
    "anm,apng,cdg,cdxl,filmstrip,fits,flic,gif,ico,iff,jpegxl_anim,tmv,alias_pix,brender_pix,"
    "bmp_pipe,cri_pipe,dds_pipe,dpx_pipe,exr_pipe,gem_pipe,gif_pipe,hdr_pipe,j2k_pipe,jpeg_pipe,"
    "jpegls_pipe,jpegxl_pipe,pam_pipe,pbm_pipe,pcx_pipe,pfm_pipe,pgm_pipe,pgmyuv_pipe,pgx_pipe,"
    "phm_pipe,photocd_pipe,pictor_pipe,png_pipe,ppm_pipe,psd_pipe,qdraw_pipe,qoi_pipe,sgi_pipe,"
    "sunrast_pipe,tiff_pipe,vbn_pipe,webp_pipe,xbm_pipe,xpm_pipe,xwd_pipe,frm,msp,"
    // Games
    "4xm,argo_brp,avs,bethsoftvid,bfi,bink,bmv,c93,dfa,dsicin,dxa,ea,film_cpk,gdv,hnm,idcin,"
    "ipmovie,ipu,jv,mgsts,mm,moflex,mods,mv,mvi,paf,pdv,pmp,psxstr,rl2,roq,rpl,sga,siff,"
    "simbiosis_imx,smk,smush,thp,tiertexseq,txd,usm,vividas,vmd,wc3movie,wsvqa,xmv,yop,"
    // Sound, which may have a cover
    "aac,aiff,flac,mp3,wav";

/// FFmpeg gives a file that is named like an image to `image2`, which opens files by their names.
bool names_an_image(const std::string& name) {
  const AVOutputFormat* images = av_guess_format("image2", nullptr, nullptr);
  return images != nullptr && av_match_ext(name.c_str(), images->extensions) != 0;
}

}  // namespace

const AVInputFormat* listed_demuxer(AVIOContext& file, const std::string& extension, int& code) {
  const std::string name = "clip" + extension;
  const AVInputFormat* format = nullptr;
  code = av_probe_input_buffer2(&file, &format, names_an_image(name) ? "clip" : name.c_str(),
                                nullptr, 0, 0);
  if (code < 0) return nullptr;
  if (av_match_list(format->name, kListedDemuxers, ',') <= 0) {
    fail(Category::unsupported, "it holds no video of its own: FFmpeg takes it for ", format->name,
         ", which is not opened, since a playlist could name any file or address");
  }
  return format;
}

}  // namespace pixfuse::video
