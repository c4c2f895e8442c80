-- Records an event that is no job's move. Its fields follow the fixed argument.
add_lasting_event(KEYS[1], ARGV[1], unpack(ARGV, 2))
return 1
