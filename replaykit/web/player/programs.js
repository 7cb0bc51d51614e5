/** Builds programs from the renderer's own shaders, and draws with them. */

import { GL } from "./gl.js";
import { PageError } from "./notice.js";

const HEAD = `#version 300 es\n${["float", "int", "sampler2D", "sampler2DShadow"].map((kind) => `precision highp ${kind};\n`).join("")}`;

/** @typedef {import("./device.js").Device} Device */
/** @typedef {import("./device.js").Stream} Stream */

/** Each file holds both stages. A program is compiled when it is first asked for. */
export class Programs {
  /** @type {Map<string, Program>} */
  #built = new Map();

  /** @param {Device} device @param {string} defines */
  constructor(device, defines) {
    this.device = device;
    this.defines = defines;
  }

  /** @param {string[]} shader its name, and then its switches */
  get(shader) {
    const key = shader.join("\n#define ");
    let program = this.#built.get(key);
    if (!program) {
      const [name, ...switches] = shader;
      const head = HEAD + this.defines + switches.map((each) => `#define ${each}\n`).join("");
      program = new Program(this.device, name, head, this.#source(`${name}.glsl`));
      this.#built.set(key, program);
    }
    return program;
  }

  /** @param {string} file @returns {string} */
  #source(file) {
    return this.device.shaders.sources[file].replace(/^#include "(.+)"$/gm, (_, other) => this.#source(other));
  }
}

class Program {
  /** @type {Map<string, (numbers: number[]) => void> | null} */
  #setters = null;

  /** The browser compiles it in the background, until it is first used.
   * @param {Device} device @param {string} name @param {string} head @param {string} source */
  constructor({ gl, shaders }, name, head, source) {
    this.gl = gl;
    this.name = name;
    this.shaders = shaders;
    this.handle = gl.createProgram();
    this.stages = [
      compiled(gl, GL.VERTEX_SHADER, `${head}#define VERTEX\n#define VARYING out\n${source}`),
      compiled(gl, GL.FRAGMENT_SHADER, `${head}#define FRAGMENT\n#define VARYING in\n${source}`),
    ];
    for (const stage of this.stages) gl.attachShader(this.handle, stage);
    gl.linkProgram(this.handle);
  }

  /** Sets those of some uniforms that the compiler has kept. @param {Uniforms} uniforms */
  use(uniforms) {
    this.#setters ??= this.#connect();
    this.gl.useProgram(this.handle);
    for (const [name, set] of this.#setters) {
      const value = uniforms[name];
      if (value !== undefined) set(typeof value === "number" ? [value] : Array.from(value));
    }
  }

  /** Waits for the compiler, binds its blocks and its samplers, and returns a setter for each other uniform. */
  #connect() {
    const { gl, handle, shaders } = this;
    if (!gl.getProgramParameter(handle, GL.LINK_STATUS) && !gl.isContextLost()) {
      const log = [gl.getProgramInfoLog(handle), ...this.stages.map((stage) => gl.getShaderInfoLog(stage))].join(" ");
      throw new PageError(`This browser's WebGL2 cannot run the shader "${this.name}": ${log.slice(0, 300)}`);
    }
    gl.useProgram(handle);
    for (const [block, binding] of Object.entries(shaders.blocks)) {
      const index = gl.getUniformBlockIndex(handle, block);
      if (index !== GL.INVALID_INDEX) gl.uniformBlockBinding(handle, index, binding);
    }
    const setters = new Map();
    for (let index = gl.getProgramParameter(handle, GL.ACTIVE_UNIFORMS) - 1; index >= 0; index--) {
      const uniform = gl.getActiveUniform(handle, index);
      const location = uniform && gl.getUniformLocation(handle, uniform.name);
      if (!uniform || !location) continue;
      if (uniform.name in shaders.units) gl.uniform1i(location, shaders.units[uniform.name]);
      else setters.set(uniform.name, setterOf(gl, uniform.type).bind(gl, location));
    }
    return setters;
  }
}

/** Some streams of vertices, which any shader may draw. Each field goes to the shader's input of the same name. */
export class Shape {
  /** @type {Map<Program, WebGLVertexArrayObject>} */
  #arrays = new Map();

  /** @param {Device} device @param {Stream[]} streams @param {WebGLBuffer | null} indices */
  constructor(device, streams = [], indices = null) {
    this.gl = device.gl;
    this.streams = streams;
    this.indices = indices;
  }

  /** @param {Program} program @param {Uniforms} uniforms @param {number} mode @param {number} corners */
  draw(program, uniforms, mode, corners, instances = 1, first = 0) {
    const { gl } = this;
    if (!corners || !instances) return;
    program.use(uniforms);
    gl.bindVertexArray(this.#arrays.get(program) ?? this.#bound(program));
    if (this.indices) gl.drawElementsInstanced(mode, corners, GL.UNSIGNED_INT, 4 * first, instances);
    else gl.drawArraysInstanced(mode, first, corners, instances);
  }

  /** @param {Program} program */
  #bound(program) {
    const { gl } = this;
    const array = gl.createVertexArray();
    gl.bindVertexArray(array);
    gl.bindBuffer(GL.ELEMENT_ARRAY_BUFFER, this.indices);
    for (const { buffer, layout, perInstance } of this.streams) {
      const stride = layout.reduce((sum, [, floats]) => sum + 4 * floats, 0);
      let offset = 0;
      gl.bindBuffer(GL.ARRAY_BUFFER, buffer);
      for (const [name, floats] of layout) {
        const location = gl.getAttribLocation(program.handle, name);
        if (location >= 0) {
          gl.enableVertexAttribArray(location);
          gl.vertexAttribPointer(location, floats, GL.FLOAT, false, stride, offset);
          gl.vertexAttribDivisor(location, perInstance ? 1 : 0);
        }
        offset += 4 * floats;
      }
    }
    this.#arrays.set(program, array);
    return array;
  }
}

/** @param {WebGL2RenderingContext} gl @param {number} stage @param {string} source */
function compiled(gl, stage, source) {
  const shader = /** @type {WebGLShader} */ (gl.createShader(stage));
  gl.shaderSource(shader, source);
  gl.compileShader(shader);
  return shader;
}

/** @param {WebGL2RenderingContext} gl @param {number} type
 * @returns {(location: WebGLUniformLocation, numbers: number[]) => void} */
function setterOf(gl, type) {
  /** @type {Record<number, ReturnType<typeof setterOf>>} */
  const setters = {
    [GL.FLOAT]: gl.uniform1fv,
    [GL.FLOAT_VEC2]: gl.uniform2fv,
    [GL.FLOAT_VEC3]: gl.uniform3fv,
    [GL.FLOAT_VEC4]: gl.uniform4fv,
    [GL.INT_VEC2]: gl.uniform2iv,
  };
  return setters[type] ?? gl.uniform1iv;
}
