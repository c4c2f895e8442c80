-- Records an order, and who must answer it. Gives its id and its target, or what stands in the way
-- and a list that says more. The configured backends follow the fixed arguments.
local orders, control, events, instances, backends = unpack(KEYS)
local action, target, by, reason, concerns, sets, lifts = unpack(ARGV, 1, 7)
local instance_prefix, backend_prefix, job_prefix, held_prefix, answers_prefix = unpack(ARGV, 8, 12)
local lifetime_ms, max_orders, max_events = unpack(ARGV, 13, 15)

local function living(set, prefix)
  local found = {}
  for _, member in ipairs(redis.call('SMEMBERS', set)) do
    if redis.call('EXISTS', prefix .. member) == 1 then
      found[#found + 1] = member
    end
  end
  table.sort(found)
  return found
end

local function has(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then
      return true
    end
  end
  return false
end

local addressees = living(instances, instance_prefix)
if #addressees == 0 and sets == '' and lifts == '' then
  return {'no gateway', {}}
end

-- The drain of a backend that has since been removed can still be lifted.
if concerns == 'backend' and redis.call('HEXISTS', control, lifts) == 0 then
  local known = #addressees > 0 and living(backends, backend_prefix) or {unpack(ARGV, 16)}
  if not has(known, target) then
    return {#known > 0 and 'no such backend' or 'no gateway', known}
  end
elseif concerns == 'job' then
  local jobs = redis.call('EXISTS', job_prefix .. target) == 1 and {target}
    or living(held_prefix .. target, job_prefix)
  if #jobs ~= 1 then
    return {#jobs == 0 and 'no such job' or 'several jobs', jobs}
  end
  target = jobs[1]
  local owner = redis.call('HGET', job_prefix .. target, 'owner')
  if not has(addressees, owner) then
    return {'no owner', {}}
  end
  addressees = {owner}
end

local fields = {'action', action, 'target', target, 'by', by, 'reason', reason}
local id = redis.call('XADD', orders, 'MAXLEN', '~', max_orders, '*', 'lifts', lifts, unpack(fields))
redis.call('XADD', events, 'MAXLEN', '~', max_events, '*', 'event', 'order', unpack(fields))
if sets ~= '' then
  redis.call('HSET', control, sets, '{"by":' .. cjson.encode(by) .. ',"at":' .. id:match('%d+') .. '}')
elseif lifts ~= '' then
  redis.call('HDEL', control, lifts)
end

if #addressees == 0 then
  return {'kept', {}}
end
for _, instance in ipairs(addressees) do
  redis.call('HSET', answers_prefix .. id, instance, '')
end
redis.call('PEXPIRE', answers_prefix .. id, lifetime_ms)
return {'given', {id, target}}
