// Up to half a level of 8-bit colour either way, in a fixed pattern that an encoder can carry from frame to frame.
float dither(vec2 pixel) {
    return (fract(dot(pixel, vec2(0.75487767, 0.56984029))) - 0.5) / 255.0;
}
