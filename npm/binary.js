/** Returns the path of the program, which is in a package of its own for each platform. */
function binary() {
  const name = `idemspec-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/idemspec${process.platform === "win32" ? ".exe" : ""}`);
  } catch (cause) {
    throw new Error(`idemspec needs the package ${name}. Install it too, and do not omit optional packages.`, {
      cause,
    });
  }
}

module.exports = { binary };
