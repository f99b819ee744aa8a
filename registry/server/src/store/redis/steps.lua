-- One script for each section. Each decides before it writes, since Redis cannot roll back.

--- changes
local epoch, since, fresh_epoch, our_layout = take(), tonumber(take()), take(), take()
local meta = redis.call('HMGET', META, 'layout', 'epoch', 'revision')
if not meta[1] then
  meta = {our_layout, fresh_epoch, 0}
  redis.call('HSET', META, 'layout', meta[1], 'epoch', meta[2], 'revision', meta[3])
end
if meta[1] == '1' then
  meta[1] = our_layout
  redis.call('HSET', META, 'layout', our_layout)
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
-- A Redis that is full lets a script go on adding if it has started by removing.
if take() == '1' then redis.call('DEL', 'toolwright:room') end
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
local ADMITTED, EXPIRED, STALE = 1, 2, 3
local budget, large, dropped = tonumber(take()), tonumber(take()), take()
local now, verdicts = clock(), {}
local at = whole(now)

local function count_bytes(call, outcome)
  if #outcome <= large then return end
  local total = redis.call('HINCRBY', META, 'large', #outcome)
  redis.call('ZADD', LARGE, whole(total - #outcome), call)
  local edge = '(' .. whole(total - budget)
  for _, old in ipairs(redis.call('ZRANGEBYSCORE', LARGE, '-inf', edge)) do
    if redis.call('EXISTS', old) == 1 then redis.call('HSET', old, 'outcome', dropped) end
  end
  redis.call('ZREMRANGEBYSCORE', LARGE, '-inf', edge)
end

-- The time to wait, below zero, if a quota is used up.
local function spend(quotas, is_look)
  local wait = 0
  for _, quota in ipairs(quotas) do
    local held = redis.call('HMGET', quota.key, 'until', 'calls')
    quota.is_open = held[1] and tonumber(held[1]) > now
    if quota.is_open and tonumber(held[2]) >= quota.calls then wait = math.min(wait, now - held[1]) end
  end
  if wait < 0 then return wait end
  for _, quota in ipairs(is_look and {} or quotas) do
    if quota.is_open then
      redis.call('HINCRBY', quota.key, 'calls', 1)
    else
      redis.call('HSET', quota.key, 'until', whole(now + quota.per), 'calls', 1)
      redis.call('PEXPIRE', quota.key, quota.per)
    end
  end
  return ADMITTED
end

for _ = 1, tonumber(take()) do
  local horizon = math.max(redis.call('HGET', META, 'horizon') or 0, now - take())
  local before = tonumber(take())
  local is_fresh = conditions_hold() and not (before and now >= before)
  local quotas = {}
  for number = 1, tonumber(take()) do
    quotas[number] = {key = 'toolwright:quota:' .. take(), calls = tonumber(take()), per = take()}
  end
  local kind, outcome_or_registration, principal, admitted = take(), take(), take(), {}
  for _ = 1, tonumber(take()) do
    local name, created, record = take(), take(), take()
    local call = 'toolwright:call:' .. name
    local verdict = tonumber(created) < horizon and EXPIRED or is_fresh and ADMITTED or STALE
    if redis.call('EXISTS', call) == 1 then verdict = find_call(name, now) end
    if verdict == ADMITTED and #quotas > 0 then verdict = spend(quotas, kind == 'look') end
    if verdict == ADMITTED and kind ~= 'look' then
      redis.call('HSET', call, 'record', record, 'at', at)
      if kind == 'refused' then redis.call('HSET', call, 'outcome', outcome_or_registration) end
      admitted[#admitted + 1] = created
      admitted[#admitted + 1] = name
    end
    verdicts[#verdicts + 1] = verdict
  end
  if #admitted > 0 then
    redis.call('ZADD', CALLS, unpack(admitted))
    if kind == 'send' then
      local usage = 'toolwright:usage:' .. outcome_or_registration
      redis.call('HINCRBY', usage, 'calls:' .. principal, #admitted / 2)
      redis.call('HSET', usage, 'last:' .. principal, at)
    end
  end
end

for _ = 1, tonumber(take()) do
  local call, outcome = 'toolwright:call:' .. take(), take()
  local is_first = redis.call('EXISTS', call) == 1 and redis.call('HSETNX', call, 'outcome', outcome) == 1
  if is_first then count_bytes(call, outcome) end
  if take() == '1' then
    local usage, field = 'toolwright:usage:' .. take(), 'violations:' .. take()
    if is_first then redis.call('HINCRBY', usage, field, 1) end
  end
end

for _ = 1, tonumber(take()) do
  local kind = take()
  if kind == 'call' then
    local name = take()
    local call = 'toolwright:call:' .. name
    redis.call('ZADD', CALLS, take(), name)
    redis.call('HSET', call, 'at', take(), 'record', take())
    local outcome = take()
    if outcome ~= '' then redis.call('HSET', call, 'outcome', outcome) end
    count_bytes(call, outcome)
  elseif kind == 'usage' then
    local usage, who = 'toolwright:usage:' .. take(), take()
    redis.call('HSET', usage, 'calls:' .. who, take(), 'last:' .. who, take(), 'violations:' .. who, take())
  elseif kind == 'log' then
    local last = tonumber(redis.call('HGET', META, 'log') or 0)
    local number = tonumber(take()) or math.max(last + 1, now * 1000)
    redis.call('ZADD', LOG, whole(number), whole(number) .. ' ' .. take())
    redis.call('HSET', META, 'log', whole(math.max(last, number)))
  else
    redis.call('HSET', META, 'horizon', whole(math.max(take(), redis.call('HGET', META, 'horizon') or 0)))
  end
end
return {now, verdicts}

--- calls
local from, calls = take(), {}
local page = redis.call('ZRANGEBYSCORE', CALLS, from, '+inf', 'WITHSCORES', 'LIMIT', 0, take())
if #page > 0 then page = redis.call('ZRANGEBYSCORE', CALLS, from, page[#page], 'WITHSCORES') end
for at = 1, #page, 2 do
  local call = find_call(page[at], 0)
  if call then calls[#calls + 1] = {page[at + 1], page[at], call[2], call[1], call[3]} end
end
return calls

--- log
return redis.call('ZREVRANGEBYSCORE', LOG, take(), '-inf', 'LIMIT', 0, take())

--- room
return redis.call('SET', 'toolwright:room', '') and 1

--- call
return find_call(take(), clock())

--- usage
return redis.call('HGETALL', 'toolwright:usage:' .. take())

--- lease
local lease, holder, term, now = 'toolwright:lease:' .. take(), take(), tonumber(take()), clock()
local held = redis.call('HMGET', lease, 'holder', 'until')
if held[1] and held[1] ~= holder and tonumber(held[2]) > now then return {0, held[2], held[1]} end
if term == 0 then
  redis.call('DEL', lease)
  return {1, now, holder}
end
redis.call('HSET', lease, 'holder', holder, 'until', now + term)
redis.call('PEXPIRE', lease, term)
return {1, now + term, holder}

--- sweep
redis.call('ZREMRANGEBYSCORE', LOG, '-inf', whole((clock() - take()) * 1000))
local horizon = clock() - tonumber(take())
local names = redis.call('ZRANGEBYSCORE', CALLS, '-inf', horizon - 1, 'LIMIT', 0, take())
if #names == 0 then return 0 end
-- Removing comes first: a Redis that is full refuses a script that starts by adding.
for _, name in ipairs(names) do redis.call('UNLINK', 'toolwright:call:' .. name) end
redis.call('ZREMRANGEBYRANK', CALLS, 0, #names - 1)
local before = tonumber(redis.call('HGET', META, 'horizon') or 0)
redis.call('HSET', META, 'horizon', math.max(horizon, before))
return #names
