// Prints the report of Khronos's validator on each file that is named on a line of the input.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import validator from "gltf-validator";

for await (const path of createInterface({ input: process.stdin })) {
  const report = await validator.validateBytes(new Uint8Array(readFileSync(path)), { maxIssues: 0 });
  console.log(JSON.stringify(report.issues.messages));
}
