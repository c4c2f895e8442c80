-- Takes a job off the books and files its story. The event follows the fixed arguments.
local jobs, public, private, history, failures, events = unpack(KEYS)
local id, owner, story, outcome, keeps, keep_ms, history_ms, max_stories, max_events =
  unpack(ARGV, 1, 9)

local holder = redis.call('HGET', private, 'owner')
if holder and holder ~= owner then
  return 'foreign'
end

-- A repeat finds its own story there already.
if redis.call('LINDEX', history, -1) ~= story then
  redis.call('RPUSH', history, story)
  redis.call('LTRIM', history, -max_stories, -1)
  redis.call('PEXPIRE', history, history_ms)
  redis.call('XADD', events, 'MAXLEN', '~', max_events, '*', unpack(ARGV, 10))
  if outcome == 'failed' then
    redis.call('XADD', failures, 'MAXLEN', '~', max_events, '*', unpack(ARGV, 10))
  end
end

redis.call('ZREM', jobs, id)
redis.call('DEL', public)
redis.call('HDEL', private, 'owner', 'claim', 'story', 'attached')
if keeps ~= 'result' then
  redis.call('HDEL', private, 'report', 'file:log', 'file:details', 'file:gateway-log')
end
local has_work = redis.call('HEXISTS', private, 'report') + redis.call('HEXISTS', private, 'ticket')
if keeps ~= 'nothing' and has_work > 0 then
  redis.call('PEXPIRE', private, keep_ms)
else
  redis.call('DEL', private)
end
return 'saved'
