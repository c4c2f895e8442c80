-- Takes a job off the books and files its history. The event follows the fixed arguments.
local jobs, public, private, held_index, ended_index, history, failures, events = unpack(KEYS)
local id, submission, owner, story, outcome, keeps, keep_ms, history_ms, history_bytes, max_stories,
  max_events, slots_prefix, name = unpack(ARGV, 2, 14)
local MAX_ERASED = 20 -- trim_history.lua sees to more than that

local holder = redis.call('HGET', private, 'owner')
if holder and holder ~= owner then
  return 'foreign'
end

-- A repeat finds its own record there already.
if redis.call('LINDEX', history, -1) ~= story then
  redis.call('RPUSH', history, story)
  redis.call('LTRIM', history, -max_stories, -1)
  redis.call('PEXPIRE', history, history_ms)
  redis.call('SET', ended_index, submission, 'PX', history_ms)
  redis.call('XADD', events, 'MAXLEN', '~', max_events, '*', unpack(ARGV, 15))
  if outcome == 'failed' then
    redis.call('XADD', failures, 'MAXLEN', '~', max_events, '*', unpack(ARGV, 15))
  end
end

local ticket = redis.call('HGET', private, 'ticket')
if ticket then
  redis.call('HDEL', slots_prefix .. cjson.decode(ticket).backend, 'job:' .. name)
end
redis.call('ZREM', jobs, id)
redis.call('SREM', held_index, id)
redis.call('DEL', public)
redis.call('HDEL', private, 'owner', 'claim', 'server', 'story', 'attached')
if keeps ~= 'result' then
  redis.call('HDEL', private, 'report', 'final', 'file:log', 'file:details', 'file:gateway-log')
end
if keeps == 'nothing' then
  redis.call('HDEL', private, 'ticket')
end

-- A gateway that it was taken from may yet wake up, and must find that the job is over.
local epoch, report, kept_ticket, former, crashes =
  unpack(redis.call('HMGET', private, 'epoch', 'report', 'ticket', 'formerOwner', 'crashes'))
if report or kept_ticket or former or (crashes and outcome == 'failed') then
  redis.call('PEXPIRE', private, keep_ms)
else
  redis.call('DEL', private)
end

index(submission)
keep_within(history_bytes, MAX_ERASED)
prolong_index(history_ms)
return tonumber(epoch or 0)
