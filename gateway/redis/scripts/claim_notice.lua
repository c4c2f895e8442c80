-- Answers 1 unless another replica has just given the same notice.
local notice = KEYS[1]
local instance, news, keep_ms = unpack(ARGV)

local teller, told = (redis.call('GET', notice) or ''):match('^(%S+) (.*)')
if told == news and teller ~= instance then
  return 0
end
redis.call('SET', notice, instance .. ' ' .. news, 'PX', keep_ms)
return 1
