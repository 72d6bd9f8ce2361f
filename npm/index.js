const { spawn } = require("node:child_process");
const { connect } = require("./controls.js");

/** @import * as types from "./index" */

/** @type {typeof types.startMock} */
function startMock({ document, profile, ...options } = {}) {
  return start(["mock", ...flag("profile", profile)], options, document);
}

/** @type {typeof types.startProxy} */
function startProxy(upstream, options = {}) {
  return start(["proxy"], options, upstream);
}

/**
 * @param {string} name
 * @param {string | undefined} value
 */
const flag = (name, value) => (value === undefined ? [] : [`--${name}=${value}`]);

/**
 * @param {string[]} command
 * @param {types.StartOptions} options
 * @param {string | undefined} operand
 * @returns {Promise<types.RunningServer>}
 */
async function start(command, { port = 0, config, token = process.env.IDEMSPEC_TOKEN, args = [] }, operand) {
  const flags = ["--quiet", `--port=${port}`, ...flag("config", config), ...args];
  const words = [require.resolve("./cli.js"), ...command, ...flags, ...(operand ? ["--", operand] : [])];
  const program = spawn(process.execPath, words, {
    stdio: ["ignore", "pipe", "pipe", "ipc"], // cli.js stops the server when this channel closes
    env: { ...process.env, IDEMSPEC_TOKEN: token }, // other users can read a command line
  });
  /** @type {Promise<void>} */
  const ended = new Promise((resolve) => program.on("close", () => resolve()));

  let output = "";
  let errors = "";
  /** @type {string} */
  const url = await new Promise((resolve, reject) => {
    program.stderr?.on("data", (text) => {
      errors = (errors + text).slice(-10_000);
    });
    program.stdout?.on("data", (text) => {
      output = (output + text).slice(0, 10_000);
      const address = /^Listening on (\S+)\r?\n/m.exec(output)?.[1];
      if (address) resolve(address);
    });
    program.on("error", reject);
    ended.then(() => reject(new Error(errors.trim() || `idemspec ${command[0]} ended before it listened`)));
  });
  return {
    ...connect(url, { token }),
    stop() {
      program.kill();
      return ended;
    },
  };
}

module.exports = { connect, startMock, startProxy };
