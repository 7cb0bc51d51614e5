/** WebGL2: the context, and the buffers and textures on it. */

import { GL } from "./gl.js";
import { PageError } from "./notice.js";
import { cached, loadBlob } from "./parcels.js";

const TABLE_WIDTH = 2048;

/** A buffer of rows of floats, with one row for each vertex or for each instance.
 * @typedef {{buffer: WebGLBuffer, layout: Layout, perInstance?: boolean}} Stream */

export class Device {
  /** @param {HTMLCanvasElement} canvas @param {Shaders} shaders */
  constructor(canvas, shaders) {
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) {
      throw new PageError(
        "This page needs WebGL2, which this browser lacks or has switched off. Try another browser, or switch on its graphics acceleration.",
      );
    }
    // Firefox names its driver here, and warns of the extension that others need.
    const plainName = gl.getParameter(GL.RENDERER);
    const names = plainName === "WebKit WebGL" ? gl.getExtension("WEBGL_debug_renderer_info") : null;
    this.gl = gl;
    this.shaders = shaders;
    this.onGpu = !/swiftshader|llvmpipe|softpipe|software|basic render/i.test(
      names ? gl.getParameter(names.UNMASKED_RENDERER_WEBGL) : plainName,
    );
    this.largestPoint = gl.getParameter(GL.ALIASED_POINT_SIZE_RANGE)[1];
    this.longestSide = gl.getParameter(GL.MAX_TEXTURE_SIZE);
    this.filtersFloats = Boolean(gl.getExtension("OES_texture_float_linear"));
    this.anisotropy = this.onGpu ? gl.getExtension("EXT_texture_filter_anisotropic") : null;
    this.images = cached(Infinity, (/** @type {string} */ entry) => this.#loadImage(JSON.parse(entry)));
    gl.getExtension("KHR_parallel_shader_compile");
    gl.pixelStorei(GL.UNPACK_ALIGNMENT, 1);
    gl.depthFunc(GL.LEQUAL);
  }

  /** @param {Float32Array | Uint32Array} [data] indices if they are whole numbers */
  buffer(data) {
    const { gl } = this;
    const buffer = gl.createBuffer();
    const target = data instanceof Uint32Array ? GL.ELEMENT_ARRAY_BUFFER : GL.ARRAY_BUFFER;
    if (!data) return buffer;
    gl.bindVertexArray(null);
    gl.bindBuffer(target, buffer);
    gl.bufferData(target, data, GL.STATIC_DRAW);
    return buffer;
  }

  /** @param {WebGLBuffer} buffer @param {Float32Array} rows */
  upload(buffer, rows) {
    this.gl.bindBuffer(GL.ARRAY_BUFFER, buffer);
    this.gl.bufferData(GL.ARRAY_BUFFER, rows, GL.STREAM_DRAW);
  }

  /** Fills a uniform block. @param {string} name @param {WebGLBuffer} buffer @param {Float32Array} floats */
  setBlock(name, buffer, floats) {
    this.gl.bindBufferBase(GL.UNIFORM_BUFFER, this.shaders.blocks[name], buffer);
    this.gl.bufferData(GL.UNIFORM_BUFFER, floats, GL.STREAM_DRAW);
  }

  /** Lets shaders read a texture by a name. Later calls that change a texture change this one.
   * @param {string} name @param {WebGLTexture} texture */
  use(name, texture) {
    this.gl.activeTexture(GL.TEXTURE0 + this.shaders.units[name]);
    this.gl.bindTexture(GL.TEXTURE_2D, texture);
  }

  /** Returns a new, empty texture that is in use by a name, and does not repeat.
   * @param {string} name @param {number} filter */
  texture(name, filter = GL.LINEAR) {
    const texture = this.gl.createTexture();
    this.use(name, texture);
    this.#sample([filter, filter], [false, false]);
    return texture;
  }

  /** Fills the texture that was last used.
   * @param {number} kind its internal format @param {number} channels @param {Size} size
   * @param {Bytes | Float32Array} data */
  write(kind, channels, [width, height], data) {
    if (Math.max(width, height) > this.longestSide) {
      throw new PageError(`This page has a texture of ${width} by ${height}, which is too large for this device.`);
    }
    const type = data instanceof Float32Array ? GL.FLOAT : GL.UNSIGNED_BYTE;
    const format = [GL.RED, GL.RG, GL.RGB, GL.RGBA][channels - 1];
    this.gl.texImage2D(GL.TEXTURE_2D, 0, kind, width, height, 0, format, type, data);
  }

  /** Fills it with rows of four floats, as shaders/pose.glsl reads them. @param {Float32Array} floats */
  writeTable(floats) {
    const lines = Math.floor(floats.length / (4 * TABLE_WIDTH)) + 1;
    const padded = new Float32Array(4 * TABLE_WIDTH * lines);
    padded.set(floats);
    this.write(GL.RGBA32F, 4, [TABLE_WIDTH, lines], padded);
  }

  /** Gives it smaller copies of itself, for where it is seen from afar. */
  mipmap() {
    const { gl, anisotropy } = this;
    gl.generateMipmap(GL.TEXTURE_2D);
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_MIN_FILTER, GL.LINEAR_MIPMAP_LINEAR);
    if (anisotropy) gl.texParameterf(GL.TEXTURE_2D, anisotropy.TEXTURE_MAX_ANISOTROPY_EXT, 8);
  }

  /** Returns a texture of the art's. Each is uploaded once. @param {TextureEntry} entry */
  image(entry) {
    return this.images(JSON.stringify(entry));
  }

  /** Leaves out the `BACK` or the `FRONT` of triangles. The picture is upside down, so fronts run clockwise.
   * @param {number | null} hidden */
  cull(hidden, mirrored = false) {
    this.gl.frontFace(mirrored ? GL.CCW : GL.CW);
    this.enable(GL.CULL_FACE, hidden !== null);
    if (hidden !== null) this.gl.cullFace(hidden);
  }

  /** @param {number[] | null} blend four factors and two equations, as in rendering/passes.py */
  blend(blend) {
    this.enable(GL.BLEND, blend !== null);
    if (!blend) return;
    this.gl.blendFuncSeparate(blend[0], blend[1], blend[2], blend[3]);
    this.gl.blendEquationSeparate(blend[4], blend[5]);
  }

  /** Pushes what is drawn back by a share of a hair. @param {number} share */
  pushBack(share) {
    this.enable(GL.POLYGON_OFFSET_FILL, share > 0);
    this.gl.polygonOffset(share, 8 * share);
  }

  /** @param {number} feature @param {boolean} on */
  enable(feature, on) {
    if (on) this.gl.enable(feature);
    else this.gl.disable(feature);
  }

  /** @param {TextureEntry} entry */
  async #loadImage({ image, filters, repeats }) {
    const blob = await loadBlob(image, "image/webp");
    const bitmap = await createImageBitmap(blob, { premultiplyAlpha: "none", colorSpaceConversion: "none" });
    const texture = this.texture("image");
    this.gl.texImage2D(GL.TEXTURE_2D, 0, GL.RGBA8, GL.RGBA, GL.UNSIGNED_BYTE, bitmap);
    bitmap.close();
    this.mipmap();
    this.#sample(filters, repeats);
    return texture;
  }

  /** @param {number[]} filters @param {boolean[]} repeats */
  #sample(filters, repeats) {
    const { gl } = this;
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_MIN_FILTER, filters[0]);
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_MAG_FILTER, filters[1]);
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_WRAP_S, repeats[0] ? GL.REPEAT : GL.CLAMP_TO_EDGE);
    gl.texParameteri(GL.TEXTURE_2D, GL.TEXTURE_WRAP_T, repeats[1] ? GL.REPEAT : GL.CLAMP_TO_EDGE);
  }
}
