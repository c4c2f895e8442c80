-- For a script that works on the history. Its first argument is the namespace, with the colon.
--
-- A submission's stories are the truth. From them comes its summary, which is what lists show and
-- filters read, and its place in three sorted sets. Only a dismissal is in the summary alone.
local ns = ARGV[1]
local summaries, totals = ns .. 'private:summaries', ns .. 'private:history'
local finished, failed, unjudged = ns .. 'index:finished', ns .. 'index:failed', ns .. 'index:unjudged'

-- What Redis spends besides the texts, as tests/bench/history measures it, rounded up.
local SUBMISSION_BYTES, STORY_BYTES, FAILURE_BYTES, ALLOCATOR_SLACK = 560, 230, 300, 1.15

local function redis_now()
  local clock = redis.call('TIME')
  return clock[1] * 1000 + math.floor(clock[2] / 1000)
end

local function typed(value, wanted)
  if type(value) == wanted then
    return value
  end
end

local function decode(text)
  local is_json, value = pcall(cjson.decode, text)
  return is_json and typed(value, 'table') or nil
end

local function add_new(list, name)
  local at = 1
  while list[at] and list[at] ~= name do
    at = at + 1
  end
  list[at] = typed(name, 'string')
end

local function stories_of(submission)
  return redis.call('LRANGE', ns .. 'history:' .. submission, 0, -1)
end

local function is_held(submission)
  return redis.call('EXISTS', ns .. 'index:held:' .. submission) == 1
end

local function load_summary(submission)
  return decode(redis.call('HGET', summaries, submission))
end

-- A verdict comes from the backends that ran it in the end. A failure comes from all that tried,
-- in any delivery of the job.
local function read_result(story, earlier)
  local report = typed(story.report, 'table') or {}
  local result = {jobId = typed(story.jobId, 'string'), state = story.state,
    backend = typed(story.backend, 'string'), language = typed(story.language, 'string'),
    endedAt = typed(story.endedAt, 'number') or redis_now()}
  local is_failure = story.state == 'failed'
  local backends, overruled = {}, 0

  if is_failure and earlier and earlier.state == 'failed' and earlier.jobId == result.jobId then
    backends = earlier.backends or {earlier.backend}
    result.backend = result.backend or earlier.backend
  end
  for _, step in ipairs(typed(story.steps, 'table') or {}) do
    local facts = typed(step, 'table') and typed(step.facts, 'table') or {}
    add_new(backends, is_failure and typed(step, 'table') and step.backend)
    for _, name in ipairs(typed(facts.backends, 'table') or {}) do
      add_new(backends, name)
    end
    overruled = overruled + (typed(facts.overruled, 'number') or 0)
  end
  add_new(backends, result.backend)
  result.backends = #backends > 1 and backends or nil
  result.overruled = overruled > 0 and overruled or nil
  if story.state == 'delivered' then
    result.verdict = typed(report.verdict, 'string')
    result.score, result.maxScore = typed(report.score, 'number'), typed(report.maxScore, 'number')
  end
  return result, typed(report.failureReason, 'string')
end

-- Nil if the submission has no story. It writes nothing.
local function summarise(submission)
  local texts = stories_of(submission)
  local summary, failure, final, previous, last
  local bytes, results, times = 0, 0, 0

  for _, text in ipairs(texts) do
    local story = decode(text) or {}
    local is_result = story.state == 'delivered' or story.state == 'failed'
    local is_requeued = story.requeued == true
    bytes, last = bytes + #text, story
    times = times + (story.state == 'failed' and 1 or 0)

    -- A slow replica can file an earlier delivery after the one that ended the job.
    if is_result and not (is_requeued and final and final.jobId == story.jobId) then
      local result, reason = read_result(story, summary)
      if final and final.jobId ~= result.jobId then
        previous = {verdict = final.verdict, score = final.score}
      end
      if not is_requeued then
        results = results + (final and final.jobId == result.jobId and 0 or 1)
        final = result
      end
      if result.state == 'failed' then
        failure = {at = result.endedAt, jobId = result.jobId, backend = result.backend,
          reason = reason, requeued = typed(story.requeued, 'boolean')}
      end
      summary = result
    end
  end
  if not last then
    return nil
  end
  summary = summary or read_result({jobId = last.jobId, backend = last.backend,
    language = last.language, endedAt = last.endedAt, state = last.state == 'released' and 'released' or 'lost'})
  if failure then
    failure.times = times
  end
  summary.failure, summary.previous, summary.results = failure, previous, results
  summary.isReleased = last.state == 'released' or nil
  summary.stories, summary.bytes = #texts, bytes
  return summary
end

-- What has become of a submission that has failed.
local function fate(submission, summary)
  if summary.state ~= 'failed' then
    return 'judged'
  elseif is_held(submission) then
    return 'beingJudged'
  elseif summary.failure.requeued or summary.isReleased then
    return 'requeued'
  end
  return summary.failure.dismissed and 'dismissed' or 'needsRejudge'
end

local function cost(text, summary)
  return SUBMISSION_BYTES + STORY_BYTES * summary.stories + (summary.failure and FAILURE_BYTES or 0) +
    math.ceil((summary.bytes + #text) * ALLOCATOR_SLACK)
end

local function stored_cost(submission)
  local text = redis.call('HGET', summaries, submission)
  return text and cost(text, cjson.decode(text)) or 0
end

local function save_summary(submission, summary)
  local text = cjson.encode(summary)

  redis.call('HINCRBY', totals, 'bytes', cost(text, summary) - stored_cost(submission))
  redis.call('HSET', summaries, submission, text)
  redis.call('ZADD', finished, summary.endedAt, submission)
  if summary.failure then
    redis.call('ZADD', failed, summary.failure.at, submission)
  else
    redis.call('ZREM', failed, submission)
  end
  if fate(submission, summary) == 'needsRejudge' then
    redis.call('ZADD', unjudged, summary.failure.at, submission)
  else
    redis.call('ZREM', unjudged, submission)
  end
end

-- A dismissal holds until the submission fails again.
local function index(submission)
  local old, new = load_summary(submission), summarise(submission)

  if old and old.failure and new and new.failure and old.failure.at == new.failure.at then
    new.failure.dismissed = old.failure.dismissed
  end
  if new then
    save_summary(submission, new)
  end
end

-- Answers the ids of its jobs.
local function erase(submission)
  local jobs = {}

  for _, text in ipairs(stories_of(submission)) do
    add_new(jobs, text:match('"jobId": ?"([^"]+)"'))
  end
  redis.call('DEL', ns .. 'history:' .. submission)
  for _, job in ipairs(jobs) do
    redis.call('DEL', ns .. 'index:ended:' .. job)
  end
  local freed = stored_cost(submission)
  if redis.call('HDEL', summaries, submission) == 1 then
    redis.call('HINCRBY', totals, 'bytes', -freed)
  end
  for _, set in ipairs({finished, failed, unjudged}) do
    redis.call('ZREM', set, submission)
  end
  return jobs
end

-- A Redis that evicts keys, or an operator, can take a part of it away.
local function is_index_sound()
  local count = redis.call('HLEN', summaries)
  return count == redis.call('ZCARD', finished) and
    (count > 0) == (tonumber(redis.call('HGET', totals, 'bytes') or 0) > 0)
end

-- So that the index does not outlast the stories where no gateway runs any more.
local function prolong_index(history_ms)
  for _, key in ipairs({summaries, totals, finished, failed, unjudged, ns .. 'journal'}) do
    redis.call('PEXPIRE', key, history_ms)
  end
end

-- Erases up to `most` of the oldest submissions while the history is too large. It cannot tell
-- which those are before all are in the index. True if it stopped at `most`.
local function keep_within(max_bytes, most)
  for _ = 1, most do
    local bytes, progress = unpack(redis.call('HMGET', totals, 'bytes', 'index'))
    if progress == 'partial' or tonumber(bytes or 0) <= tonumber(max_bytes) then
      return false
    end
    local oldest, ended_at = unpack(redis.call('ZRANGE', finished, 0, 0, 'WITHSCORES'))
    if not oldest or not is_index_sound() then
      return false
    end
    erase(oldest)
    redis.call('HSET', totals, 'keptSince', ended_at)
  end
  return true
end

