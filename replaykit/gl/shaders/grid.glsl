// How much of a pixel the grid's lines cover. A line thinner than a pixel fades instead of breaking up, and
// lines too close together to tell apart become their mean, so nothing shimmers.
float grid_lines(vec2 place) {
    const float WIDTH = 0.014;
    vec2 cells = (place - GRID.yz) / GRID.x;
    vec2 footprint = fwidth(cells) + 1e-6;
    vec2 lines = clamp(1.0 - (0.5 - abs(fract(cells) - 0.5)) / (footprint * 1.1 + 0.3 * WIDTH), 0.0, 1.0);
    lines *= min(0.25 + WIDTH / footprint, 1.0);
    lines = mix(lines, vec2(0.06), clamp(footprint * 5.0 - 0.6, 0.0, 1.0));
    return max(lines.x, lines.y);
}
