// Every step, in the order in which help shows them. The registry and the builder methods of
// `Pipeline` are both made from this list, by defining its two macros.
//
// PIXFUSE_STEP(name)        gets the usual builder methods.
// PIXFUSE_TYPED_STEP(name)  has methods with typed arguments, written out in pipeline.hpp.

PIXFUSE_TYPED_STEP(gray)
PIXFUSE_TYPED_STEP(rgb)
PIXFUSE_TYPED_STEP(threshold)
PIXFUSE_TYPED_STEP(invert)
PIXFUSE_TYPED_STEP(levels)
PIXFUSE_TYPED_STEP(convert)
PIXFUSE_TYPED_STEP(normalize)
PIXFUSE_TYPED_STEP(channels)
PIXFUSE_TYPED_STEP(flatten)
PIXFUSE_TYPED_STEP(add)
PIXFUSE_TYPED_STEP(subtract)
PIXFUSE_TYPED_STEP(absdiff)
PIXFUSE_TYPED_STEP(multiply)
PIXFUSE_TYPED_STEP(divide)
PIXFUSE_TYPED_STEP(mask)
PIXFUSE_TYPED_STEP(flatfield)
PIXFUSE_STEP(posterize)
PIXFUSE_STEP(mix)
PIXFUSE_STEP(expr)
PIXFUSE_TYPED_STEP(planar)
PIXFUSE_STEP(patches)

PIXFUSE_STEP(name)
PIXFUSE_STEP(use)
PIXFUSE_STEP(output)

PIXFUSE_TYPED_STEP(convolve)
PIXFUSE_TYPED_STEP(box)
PIXFUSE_TYPED_STEP(gaussian)
PIXFUSE_TYPED_STEP(sharpen)
PIXFUSE_TYPED_STEP(sobel)
PIXFUSE_TYPED_STEP(laplacian)
PIXFUSE_TYPED_STEP(median)
PIXFUSE_TYPED_STEP(erode)
PIXFUSE_TYPED_STEP(dilate)
PIXFUSE_TYPED_STEP(open)
PIXFUSE_TYPED_STEP(close)
PIXFUSE_TYPED_STEP(adaptive)
PIXFUSE_TYPED_STEP(sauvola)

PIXFUSE_TYPED_STEP(resize)
PIXFUSE_STEP(letterbox)
PIXFUSE_TYPED_STEP(translate)
PIXFUSE_TYPED_STEP(crop)
PIXFUSE_TYPED_STEP(pad)
PIXFUSE_TYPED_STEP(flip)
PIXFUSE_TYPED_STEP(rotate)
PIXFUSE_TYPED_STEP(affine)
PIXFUSE_TYPED_STEP(perspective)

PIXFUSE_TYPED_STEP(histogram)
PIXFUSE_TYPED_STEP(stats)
PIXFUSE_TYPED_STEP(count)
PIXFUSE_TYPED_STEP(focus)

#undef PIXFUSE_STEP
#undef PIXFUSE_TYPED_STEP
