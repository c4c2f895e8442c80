# A probe: a program of known output.
puts $stdin.binmode.read.bytes.inject(0, :+)
