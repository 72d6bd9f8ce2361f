-- Sends the request in a file, with a random UUID in place of a mark. Arguments: file, mark, seed, "fresh" or "replay".
local before, after, fixed

local function keyed()
  local r = math.random
  return before .. string.format("%08x-%04x-4%03x-a%03x-%06x%06x",
    r(0, 0x7fffffff), r(0, 0xffff), r(0, 0xfff), r(0, 0xfff), r(0, 0xffffff), r(0, 0xffffff)) .. after
end

function init(args)
  local text = assert(io.open(args[1], "rb")):read("*a")
  local first, last = text:find(args[2], 1, true)
  before, after = text:sub(1, first - 1), text:sub(last + 1)
  math.randomseed(tonumber(args[3]))
  if args[4] == "replay" then
    fixed = keyed()
  end
end

function request()
  return fixed or keyed()
end

function done(summary)
  local e = summary.errors
  io.write(string.format("\nsummary %d %d %d %d\n", summary.requests, summary.duration, e.status, e.connect + e.read + e.write))
end
