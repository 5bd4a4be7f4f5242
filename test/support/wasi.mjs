// Runs a WebAssembly program, which sees the current folder.
import {readFileSync} from "node:fs";
import {WASI} from "node:wasi";

const args = process.argv.slice(2);
const wasi = new WASI({version: "preview1", args, preopens: {".": "."}, returnOnExit: true});
const program = new WebAssembly.Module(readFileSync(args[0]));
process.exitCode = wasi.start(new WebAssembly.Instance(program, {wasi_snapshot_preview1: wasi.wasiImport}));
