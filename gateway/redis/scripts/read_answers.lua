-- Each addressee of an order, its host and its answer, which is empty while it is awaited. One that
-- has stopped is struck off, so that it does not carry the order out after a restart.
local answers = KEYS[1]
local instance_prefix = ARGV[1]

local found = {}
local addressees = redis.call('HKEYS', answers)
table.sort(addressees)
for _, instance in ipairs(addressees) do
  local host = redis.call('HGET', instance_prefix .. instance, 'host')
  if not host and redis.call('HGET', answers, instance) == '' then
    redis.call('HSET', answers, instance, '{"stopped":true}')
  end
  found[#found + 1] = {'instance', instance, 'host', host or '',
    'answer', redis.call('HGET', answers, instance)}
end
return found
