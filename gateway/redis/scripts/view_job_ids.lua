-- How many jobs are held, and the ids of the oldest.
return {redis.call('ZCARD', KEYS[1]), redis.call('ZRANGE', KEYS[1], 0, ARGV[1])}
