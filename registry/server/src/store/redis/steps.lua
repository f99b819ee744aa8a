-- One script for each section. Each decides before it writes, since Redis cannot roll back.

--- changes
local epoch, since, fresh_epoch, our_layout = take(), tonumber(take()), take(), take()
local meta = redis.call('HMGET', META, 'layout', 'epoch', 'revision')
if not meta[1] then
  meta = {our_layout, fresh_epoch, 0}
  redis.call('HSET', META, 'layout', meta[1], 'epoch', meta[2], 'revision', meta[3])
end
local whole = meta[2] ~= epoch or tonumber(meta[3]) < since
local rows = {}
if meta[1] == our_layout and (whole or tonumber(meta[3]) > since) then
  local keys = redis.call('ZRANGEBYSCORE', REVISIONS, whole and 0 or since + 1, '+inf', 'WITHSCORES')
  for at = 1, #keys, 2 do
    rows[#rows + 1] = {keys[at], keys[at + 1], redis.call('HGET', VALUES, keys[at])}
  end
end
return {meta[1], meta[2], meta[3], clock(), whole and 1 or 0, rows}

--- commit
if not conditions_hold() then return 0 end
local revision = redis.call('HINCRBY', META, 'revision', 1)
for _ = 1, tonumber(take()) do
  local key = take()
  redis.call('HSET', VALUES, key, take())
  redis.call('ZADD', REVISIONS, revision, key)
end
for _ = 1, tonumber(take()) do redis.call('RPUSH', 'toolwright:audit', take()) end
redis.call('PUBLISH', 'toolwright:changed', revision)
return 1

--- audit
return redis.call('LRANGE', 'toolwright:audit', take(), take())

--- record
for _ = 1, tonumber(take()) do
  local call, outcome = 'toolwright:call:' .. take(), take()
  local is_first = redis.call('EXISTS', call) == 1 and redis.call('HSETNX', call, 'outcome', outcome) == 1
  if take() == '1' then
    local usage, field = 'toolwright:usage:' .. take(), 'violations:' .. take()
    if is_first then redis.call('HINCRBY', usage, field, 1) end
  end
end
local ADMITTED, EXPIRED, STALE = 1, 2, 3
local now, verdicts = clock(), {}
local at = string.format('%d', now)
for _ = 1, tonumber(take()) do
  local horizon = math.max(redis.call('HGET', META, 'horizon') or 0, now - take())
  local before = tonumber(take())
  local is_fresh = conditions_hold() and not (before and now >= before)
  local is_refused, outcome_or_registration, principal, admitted = take() == 'refused', take(), take(), {}
  for _ = 1, tonumber(take()) do
    local name, created, record = take(), take(), take()
    local call = 'toolwright:call:' .. name
    local verdict = tonumber(created) < horizon and EXPIRED or is_fresh and ADMITTED or STALE
    if redis.call('EXISTS', call) == 1 then
      verdict = find_call(name, now)
    elseif verdict == ADMITTED then
      redis.call('HSET', call, 'record', record, 'at', at)
      if is_refused then redis.call('HSET', call, 'outcome', outcome_or_registration) end
      table.insert(admitted, created)
      table.insert(admitted, name)
    end
    verdicts[#verdicts + 1] = verdict
  end
  if #admitted > 0 then
    redis.call('ZADD', CALLS, unpack(admitted))
    if not is_refused then
      local usage = 'toolwright:usage:' .. outcome_or_registration
      redis.call('HINCRBY', usage, 'calls:' .. principal, #admitted / 2)
      redis.call('HSET', usage, 'last:' .. principal, at)
    end
  end
end
return {now, verdicts}

--- call
return find_call(take(), clock())

--- usage
return redis.call('HGETALL', 'toolwright:usage:' .. take())

--- lease
local lease, holder, term, now = 'toolwright:lease:' .. take(), take(), tonumber(take()), clock()
local held = redis.call('HMGET', lease, 'holder', 'until')
if held[1] and held[1] ~= holder and tonumber(held[2]) > now then return {0, held[2]} end
redis.call('HSET', lease, 'holder', holder, 'until', now + term)
redis.call('PEXPIRE', lease, term)
return {1, now + term}

--- sweep
local horizon = clock() - tonumber(take())
local names = redis.call('ZRANGEBYSCORE', CALLS, '-inf', horizon - 1, 'LIMIT', 0, take())
if #names == 0 then return 0 end
-- Removing comes first: a Redis that is full refuses a script that starts by adding.
for _, name in ipairs(names) do redis.call('UNLINK', 'toolwright:call:' .. name) end
redis.call('ZREMRANGEBYRANK', CALLS, 0, #names - 1)
local before = tonumber(redis.call('HGET', META, 'horizon') or 0)
redis.call('HSET', META, 'horizon', math.max(horizon, before))
return #names
