-- Files an instance's answers, and gives it the settings and the orders that it has yet to answer.
-- Two lists of names and values follow the fixed arguments, each after its length: the answers by
-- order, and the settings that the instance knows.
local orders, control = unpack(KEYS)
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
local function was_lifted(name, setting)
  local at = setting:match('"at":(%d+)}$')
  for _, order in ipairs(redis.call('XRANGE', orders, at and #at < 19 and at or '-', '+')) do
    if order[2][2] == name then
      return true
    end
  end
  return false
end

-- A setting that is gone, though no order has lifted it, was lost with Redis's data.
for i = settings_at + 1, #ARGV, 2 do
  if redis.call('HEXISTS', control, ARGV[i]) == 0 and not was_lifted(ARGV[i], ARGV[i + 1]) then
    redis.call('HSET', control, ARGV[i], ARGV[i + 1])
  end
end

local oldest = string.format('%.0f', redis.call('TIME')[1] * 1000 - lifetime_ms)
local awaited = {}
for _, order in ipairs(redis.call('XRANGE', orders, oldest, '+')) do
  if is_awaited(order[1]) then
    awaited[#awaited + 1] = order
  end
end
return {redis.call('HGETALL', control), awaited}
