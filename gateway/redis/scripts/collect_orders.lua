-- Files an instance's answers, ends the drains whose time is up, and gives it the settings and the
-- orders that it has yet to answer. A pause is its Runner's, and the rest is the pool's.
-- Two lists of names and values follow the fixed arguments, each after its length: the answers by
-- order, and the settings that the instance knows.
local orders, control, pool_control = unpack(KEYS)
local instance, answers_prefix, lifetime_ms = unpack(ARGV, 1, 3)
local settings_at = 5 + tonumber(ARGV[4])

local function is_awaited(order)
  return redis.call('HGET', answers_prefix .. order, instance) == ''
end

for i = 5, settings_at - 1, 2 do
  if is_awaited(ARGV[i]) then
    redis.call('HSET', answers_prefix .. ARGV[i], instance, ARGV[i + 1])
  end
end

-- `lifts` is an order's first field.
local function was_lifted(hash, name, setting)
  local lifted = hash == pool_control and name or hash .. ' ' .. name
  local at = setting:match('"at":(%d+)}$')
  for _, order in ipairs(redis.call('XRANGE', orders, at and #at < 19 and at or '-', '+')) do
    if order[2][2] == lifted then
      return true
    end
  end
  return false
end

-- A setting that is gone, though no order has lifted it, was lost with Redis's data.
for i = settings_at + 1, #ARGV, 2 do
  local hash = ARGV[i] == 'paused' and control or pool_control
  if redis.call('HEXISTS', hash, ARGV[i]) == 0 and not was_lifted(hash, ARGV[i], ARGV[i + 1]) then
    redis.call('HSET', hash, ARGV[i], ARGV[i + 1])
  end
end

local now = redis.call('TIME')[1] * 1000
local settings = {}
for _, hash in ipairs(control == pool_control and {control} or {control, pool_control}) do
  local fields = redis.call('HGETALL', hash)
  for i = 1, #fields, 2 do
    if now >= tonumber(fields[i + 1]:match(',"until":(%d+),"at":%d+}$') or now + 1) then
      redis.call('HDEL', hash, fields[i])
    else
      table.insert(settings, fields[i])
      table.insert(settings, fields[i + 1])
    end
  end
end

local oldest = string.format('%.0f', now - lifetime_ms)
local awaited = {}
for _, order in ipairs(redis.call('XRANGE', orders, oldest, '+')) do
  if is_awaited(order[1]) then
    awaited[#awaited + 1] = order
  end
end
return {settings, awaited}
