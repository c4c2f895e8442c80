-- Gives a command's job, or a copy for a shadow, the record that turn.lua reads. It is in no index,
-- so nobody adopts it.
local private = KEYS[1]
local owner, ticket, keep_ms = unpack(ARGV)

redis.call('HSET', private, 'owner', owner)
if ticket == '' then
  redis.call('HDEL', private, 'ticket')
else
  redis.call('HSET', private, 'ticket', ticket)
end
return redis.call('PEXPIRE', private, keep_ms)
