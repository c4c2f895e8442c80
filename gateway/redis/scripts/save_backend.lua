-- Files how a backend stands with one instance, or with an empty standing that it has none, and
-- publishes the sum over its Runner's. If the judge wants to be left alone, the other gateways of the
-- pool hear of it at their next beat.
local backends, backend, slots, standings, events, quiet = unpack(KEYS)
local name, instance, lifetime_ms, instance_prefix, max_events, standing, pool_instance_prefix =
  unpack(ARGV, 1, 7)
local rank = {down = 1, starting = 2, suspect = 3, up = 4}
local QUIET_KEEP_MS = 86400000

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if standing == '' then
  redis.call('HDEL', standings, instance)
else
  redis.call('HSET', standings, instance, now .. ' ' .. standing)
end

local own = standing ~= '' and cjson.decode(standing)
if own and own.state ~= 'down' and own.quietMs > 0 then
  redis.call('HSET', quiet, instance .. ' ' .. name, now + own.quietMs)
  redis.call('PEXPIRE', quiet, QUIET_KEEP_MS)
else
  redis.call('HDEL', quiet, instance .. ' ' .. name)
end

local best, latest
local results, failures, machines = 0, 0, 0
local all = redis.call('HGETALL', standings)
for i = 1, #all, 2 do
  if all[i] ~= instance and redis.call('EXISTS', pool_instance_prefix .. all[i]) == 0 then
    redis.call('HDEL', standings, all[i])
  elseif all[i] == instance or redis.call('EXISTS', instance_prefix .. all[i]) == 1 then
    local each = cjson.decode(all[i + 1]:match('^%d+ (.*)'))
    best = best and rank[best.state] >= rank[each.state] and best or each
    latest = latest and latest.lastErrorAt >= each.lastErrorAt and latest or each
    results, failures = results + each.results, failures + each.failures
    machines = machines + each.capacity
  end
end
if not best then
  redis.call('DEL', backend)
  redis.call('SREM', backends, name)
  return
end

-- Going down and coming back are events; a suspicion that comes to nothing is not.
local before = redis.call('HGET', backend, 'state')
if (best.state == 'down') ~= (before == 'down') then
  add_lasting_event(events, max_events, 'event', 'backend', 'backend', name,
    'state', best.state, 'reason', best.state == 'down' and best.lastError or '', 'instance', instance)
end

-- `busy` is derived from the holders, since a counter would not survive a repeat.
redis.call('HSET', backend, 'state', best.state, 'sick', best.sick or 0,
  'slots', math.min(machines, best.slots), 'languages', best.languages or '{}',
  'busy', redis.call('HLEN', slots), 'results', results, 'failures', failures,
  'lastError', latest.lastError, 'lastErrorAt', latest.lastErrorAt, unpack(ARGV, 8))
redis.call('SADD', backends, name)
redis.call('PEXPIRE', backend, lifetime_ms)
redis.call('PEXPIRE', standings, lifetime_ms)
