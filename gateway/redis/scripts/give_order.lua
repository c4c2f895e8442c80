-- Records an order, and who must answer it. Gives its id, its target and the namespace that has it,
-- or what stands in the way and a list that says more. An order about a backend is for every Runner
-- of the pool. The configured backends follow the fixed arguments.
local pool_key, control, instances, backends = unpack(KEYS)
local action, target, by, reason, concerns, sets, lifts = unpack(ARGV, 1, 7)
local instance_prefix, backend_prefix, job_prefix, held_prefix, namespace = unpack(ARGV, 8, 12)
local lifetime_ms, max_orders, max_events, ends_at, was_added_drained = unpack(ARGV, 13, 17)

local pool = redis.call('GET', pool_key) or namespace
local orders, answers_prefix = pool .. ':private:orders', pool .. ':private:answers:'
if concerns == 'backend' then
  control, instances, instance_prefix = pool .. ':control', pool .. ':instances', pool .. ':instance:'
end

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
  local known = living(backends, backend_prefix)
  known = #addressees > 0 and #known > 0 and known or {unpack(ARGV, 18)}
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
local lifted = control == pool .. ':control' and lifts or control .. ' ' .. lifts
local id = redis.call('XADD', orders, 'MAXLEN', '~', max_orders, '*', 'lifts', lifted, unpack(fields))

local runners = {[namespace] = true}
for _, instance in ipairs(addressees) do
  runners[redis.call('HGET', instance_prefix .. instance, 'namespace') or namespace] = true
end
for runner in pairs(runners) do
  add_lasting_event(runner .. ':events', max_events, 'event', 'order', unpack(fields))
  if action == 'enable' and redis.call('HGET', runner .. ':backend:' .. target, 'addedDrained') == '1' then
    was_added_drained = '1'
  end
end

-- `at` comes last.
local setting = '{"by":' .. cjson.encode(by) ..
  (reason ~= '' and ',"reason":' .. cjson.encode(reason) or '') ..
  (ends_at ~= '0' and ',"until":' .. ends_at or '') .. ',"at":' .. id:match('%d+') .. '}'
if sets ~= '' then
  redis.call('HSET', control, sets, setting)
elseif lifts ~= '' then
  redis.call('HDEL', control, lifts)
end
if action == 'enable' and was_added_drained == '1' then
  redis.call('HSET', control, 'enabled:' .. target, setting)
end

if #addressees == 0 then
  return {'kept', {}}
end
for _, instance in ipairs(addressees) do
  redis.call('HSET', answers_prefix .. id, instance, '')
end
redis.call('PEXPIRE', answers_prefix .. id, lifetime_ms)
return {'given', {id, target, pool}}
