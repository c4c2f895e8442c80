-- Takes a submission off the list of those that need a rejudge. Answers 'dismissed', or why not.
local submission, by, reason, max_events = unpack(ARGV, 2)

local summary = load_summary(submission) or summarise(submission)
if not summary or summary.state ~= 'failed' then
  return {'no failure'}
end
if not summary.failure.dismissed then
  summary.failure.dismissed = {by = by, at = redis_now(), reason = reason}
  save_summary(submission, summary)
  add_lasting_event(ns .. 'events', max_events, 'event', 'order', 'action', 'dismiss',
    'target', submission, 'by', by, 'reason', reason)
end
return {'dismissed'}
