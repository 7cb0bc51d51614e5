// What Python puts in a page's parcels. Lengths are metres with y up, times are seconds, and angles are radians.

type Vector = number[];
type Size = [number, number];
/** The name of a parcel. */
type Parcel = string;
type Layout = [name: string, floats: number][];
type Uniforms = Record<string, number | ArrayLike<number>>;
type Bytes = Uint8Array<ArrayBuffer>;

/** An array of bytes, as a replay stores one. */
interface ByteArray {
  shape: number[];
  data: Bytes;
}

interface Page {
  title: string;
  /** What is added to a film time to give the time that people read and type. */
  origin: number;
  /** Whether the film has a clock of its own. The director's runs with replay time. */
  scripted: boolean;
  takes: Take[];
  /** The match, and then its ghosts. */
  replays: ReplayEntry[];
  markers: [name: string, time: number][];
  heat: number[];
  layers: { name: string; key: string }[];
  teams: string[];
  palette: number[];
  plotColor: string;
  cues: { kind: string; effect: string | null; usualSeconds: number; longest: number }[];
  sounds: Parcel | null;
  font: Parcel;
  world: WorldEntry;
  video: { mp4: Parcel; fps: number; size: Size } | null;
  art: ArtEntry | null;
}

interface WorldEntry {
  up: "y" | "z";
  actorSize: number;
  centre: Vector;
  radius: number;
  extent: number;
  hasFloor: boolean;
  /** The height of the floor, or of the terrain's lowest point. */
  level: number;
  seaLevel: number | null;
  terrain: Parcel | null;
}

interface Terrain {
  heights: Float32Array;
  size: Size;
  cellSize: number;
}

interface ReplayEntry {
  rate: number;
  first: number;
  last: number;
  chunks: { first: number; last: number; scenes: Parcel; cues: Parcel | null }[];
  /** The longest that any of its cues shows. */
  lingering: number;
  /** Rows of a time, and the least and the greatest value about then. */
  series: [name: string, rows: Float32Array][];
}

// These three are as in docs/baked-format.md.

interface BakedCurve {
  exponents: ByteArray;
  counts: ByteArray;
  gaps: ByteArray;
  firsts: ByteArray[];
  changes: ByteArray[];
}

type BakedActors = Record<"ids" | "model" | "team" | "name" | "clip" | "start" | "length" | "flags", ByteArray> & {
  models: string[];
  names: string[];
  curves: Record<string, BakedCurve | undefined>;
};

type BakedCues = Record<"batches" | "kind" | "count", ByteArray> & {
  kinds: string[];
  columns: { exponents: ByteArray; values: ByteArray[] }[];
};

// The values on tapes.

interface LabelTable {
  type: "labels";
  layer: string;
  /** For each: its position, colour, size, offset and depth, and whether it is of a team, pinned and on top. */
  rows: Float32Array;
  moves: Float32Array;
  texts: string[];
}

interface LineTable {
  type: "lines";
  layer: string;
  onTop: boolean;
  /** For each: its position, width, colour and opacity. */
  points: Float32Array;
  moves: Float32Array;
  counts: Uint32Array;
  arrows: ByteArray;
}

interface Legend {
  heading: string;
  marks: [string, string];
  colors: string[];
}

interface GridSheet {
  type: "grid";
  layer: string;
  onTop: boolean;
  opaque: boolean;
  pixels: Bytes;
  size: Size;
  centre: Vector;
  cellSize: number;
  legend: Legend | null;
}

/** A cell is 0 if it is unexplored, 1 if it is explored, and 2 if it is in sight. */
interface Vision {
  type: "fog";
  size: Size;
  cells: Bytes;
}

type TapeValue =
  | LabelTable
  | LineTable
  | GridSheet
  | Vision
  | { type: "readouts"; pairs: [name: string, figure: string][] }
  | { type: "texts"; texts: string[] }
  | { type: "lead"; id: string }
  | { type: "loops"; sound: string; ids: string[]; levels: Float32Array };

// The edit.

interface Subject {
  kind: string;
  team: number;
  ids: string[];
  names: string[];
}

interface Trail {
  of: Subject;
  seconds: number;
  width: number;
  color: Vector | null;
}

interface Ghost {
  replay: number;
  name: string;
  color: Vector;
  opacity: number;
}

/** Something laid over a take. `size` is a share of the picture's shorter side. */
interface Note {
  kind: "title" | "panel" | "image";
  start: number;
  end: number;
  place: string;
  size: number;
  color: string | null;
  text: string;
  fades?: [boolean, boolean];
  template?: number;
  image?: Parcel;
}

interface Hud {
  names: string[] | null;
  place: string;
  size: number;
  clock: boolean;
  tick: boolean;
}

interface Take {
  start: number;
  end: number;
  /** The shape of picture that it was framed for. */
  aspect: number;
  /** Each of its curves has a sample at each end of so many even steps. */
  steps: number;
  curves: Record<string, BakedCurve>;
  look: number;
  card: { color: string; light: boolean; image: Parcel | null } | null;
  volume: number;
  hud: Hud | null;
  hidden: string[];
  names: Subject | null;
  trails: Trail[];
  ghosts: Ghost[];
  notes: Note[];
  plots: string[];
}

// The art.

interface ArtEntry {
  shaders: Parcel;
  looks: Parcel[];
  models: [name: string, parcel: Parcel][];
  scenery: Parcel;
  effects: Parcel;
}

interface Shaders {
  sources: Record<string, string>;
  blocks: Record<string, number>;
  units: Record<string, number>;
}

interface TextureEntry {
  image: Parcel;
  filters: [number, number];
  repeats: [boolean, boolean];
}

interface Look {
  defines: string;
  sun: Vector;
  bloom: number;
  light: boolean;
  ink: Vector;
  dome: Float32Array;
  ground: GroundEntry | null;
  panorama: TextureEntry | null;
  floor: TextureEntry | null;
}

interface GroundEntry {
  facets: { shader: string; layout: Layout; vertices: Float32Array; starts: number[]; boxes: Float32Array }[];
  patches: PatchesEntry | null;
  field: Float32Array;
  fieldSize: Size;
}

interface PatchesEntry {
  colors: ByteArray;
  light: ByteArray;
  vertices: Float32Array;
  indices: Uint32Array;
  surfaceCorners: number;
  /** From fine to coarse. `bounds` has each patch's lowest and highest point, and its error. */
  levels: { stride: number; size: Size; bounds: Float32Array }[];
}

/** As `ModelPlan` has it. `levels` counts in `parts`. */
interface ModelPlan {
  shape: string;
  spritePixels: number;
  triangles: number;
  low: Vector;
  sides: Vector;
  centre: Vector;
  radius: number;
  reach: number;
  isOwn: boolean;
  isGround: boolean;
  glows: boolean;
  blends: boolean;
  uniforms: Record<string, number[]>;
  levelPixels: number[];
  levels: number[][];
  parts: PartPlan[];
  skeleton: Skeleton | null;
}

interface PartPlan {
  geometry: Parcel;
  layout: Layout;
  morphs: Float32Array | null;
  raisedCorners: number;
  meshSwitches: string[];
  casterSwitches: string[];
  uniforms: Uniforms;
  maps: Record<string, TextureEntry>;
  middle: Vector;
  isSolid: boolean;
  blends: boolean;
  doubleSided: boolean;
}

/** Each matrix is the first three of its rows. */
interface Skeleton {
  parents: number[];
  offsets: Float32Array;
  rest: Float32Array;
  jointBones: number[];
  jointOffsets: Float32Array;
  clips: { times: Float32Array; keys: Float32Array }[];
}

/** `playing` has each one's clip and time, which is NaN for replay time. */
interface SceneryBatch {
  model: string;
  rows: Float32Array;
  playing: Float32Array;
}

interface EffectLayer {
  effect: string;
  group: string;
  shader: string;
  name: string;
  shape: Float32Array;
  seconds: number;
  reach: number;
  pixels: number;
}

interface Sounds {
  mp3: Bytes;
  gain: number;
  instruments: { kind: string; spans: [start: number, length: number][]; voices: number; carry: number }[];
}

// What the player makes of them.

interface Camera {
  position: Vector;
  yaw: number;
  pitch: number;
  roll: number;
  /** Across the picture's shorter side. */
  fov: number;
  /** The distance to what it looks at. */
  focus: number;
}

/** What an actor plays. `fade` is the last clip's share of its pose. */
interface Playing {
  clip: number;
  time: number;
  lastClip: number;
  lastTime: number;
  fade: number;
}

/** One with a `radius` stands over something that wide. One shows from `depth` behind a surface. */
interface Label {
  text: string;
  position: Vector;
  color: Vector;
  size: number;
  offset: Vector;
  radius: number;
  depth: number;
  ofTeam: boolean;
  pinned: boolean;
  onTop: boolean;
}

/** Pairs of points, as `LineTable` has them. */
interface Segments {
  rows: Float32Array;
  shape: "SHAFT" | "ARROW";
  onTop: boolean;
}
