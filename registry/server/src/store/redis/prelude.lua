-- Goes before each script. Layout 2; `docs/registry-operations.md` lists its keys.
local META, VALUES, REVISIONS = 'toolwright:meta', 'toolwright:values', 'toolwright:revisions'
local CALLS, LOG, LARGE = 'toolwright:calls', 'toolwright:log', 'toolwright:large'

local taken = 0
local function take()
  taken = taken + 1
  return ARGV[taken]
end

local lead = tonumber(take())
local function clock()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000) + lead
end

-- Takes a count, and that many keys with their revisions.
local function conditions_hold()
  local hold = true
  for _ = 1, tonumber(take()) do
    hold = (redis.call('ZSCORE', REVISIONS, take()) or '0') == take() and hold
  end
  return hold
end

local function find_call(name, now)
  local call = redis.call('HMGET', 'toolwright:call:' .. name, 'record', 'at', 'outcome')
  return call[1] and {call[1], call[2], call[3], now}
end

-- Lua would write a large number with an exponent.
local function whole(number) return string.format('%d', number) end
