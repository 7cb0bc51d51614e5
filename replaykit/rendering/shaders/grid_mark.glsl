// How much darker a grid is in shadow. As its pixels' alpha, it also tells anti-aliasing to leave their edges alone.
const float GRID_SHADE = 0.2;

bool all_grid(vec4 alphas) { return all(lessThan(abs(alphas - GRID_SHADE), vec4(0.002))); }
