#!/usr/bin/env node
const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const { binary } = require("./binary.js");

/** @param {unknown} error */
function fail(error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(2);
}

try {
  const program = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
  program.on("error", fail);
  program.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
  process.on("SIGTERM", () => program.kill("SIGTERM"));
  process.on("SIGHUP", () => program.kill("SIGHUP"));
  // The process that called startMock has ended. If it was killed, it could not stop the program itself.
  process.on("disconnect", () => program.kill("SIGTERM"));
  // A terminal sends Ctrl-C to the program too, and a second one would cut its clean-up short.
  process.on("SIGINT", () => process.stdin.isTTY || program.kill("SIGINT"));
} catch (error) {
  fail(error);
}
