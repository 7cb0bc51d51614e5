// The little of Node that these files use, so that TypeScript needs no package to check them.

declare module "node:fs" {
  export function openSync(path: string, flags: string): number;
  export function appendFileSync(file: number, data: Uint8Array): void;
  export function closeSync(file: number): void;
}

declare module "node:process" {
  export const argv: string[];
  export const stdin: AsyncIterable<Uint8Array>;
  export const stdout: { write(data: Uint8Array): void };
  export function exit(code: number): never;
}
