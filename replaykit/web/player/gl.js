/** WebGL2's constants, and the ways of blending that rendering/passes.py has. */

/** Where there is no WebGL2, the player must still get as far as saying so. */
export const GL = globalThis.WebGL2RenderingContext ?? {};

export const KEEP = [GL.ZERO, GL.ONE, GL.ZERO, GL.ONE, GL.FUNC_ADD, GL.FUNC_ADD];
export const ADD = [GL.ONE, GL.ONE, GL.ONE, GL.ONE, GL.FUNC_ADD, GL.FUNC_ADD];
export const DARKEN = [GL.ONE, GL.ONE, GL.ONE, GL.ONE, GL.MIN, GL.MIN];
export const MULTIPLY = [GL.ZERO, GL.SRC_COLOR, GL.ZERO, GL.ONE, GL.FUNC_ADD, GL.FUNC_ADD];
export const COVER = [GL.ONE, GL.ONE_MINUS_SRC_ALPHA, GL.ZERO, GL.ONE_MINUS_SRC_ALPHA, GL.FUNC_ADD, GL.FUNC_ADD];
export const GLOW = [GL.ONE, GL.ONE_MINUS_SRC_ALPHA, GL.ONE, GL.ONE_MINUS_SRC_ALPHA, GL.FUNC_ADD, GL.MAX];
export const SCREEN = [GL.ONE, GL.ONE_MINUS_SRC_COLOR, GL.ZERO, GL.ONE, GL.FUNC_ADD, GL.FUNC_ADD];
