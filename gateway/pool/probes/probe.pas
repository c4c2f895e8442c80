{ A probe: a program of known output. }
program Probe;

var
  c: char;
  sum: longint;

begin
  sum := 0;
  while not eof(input) do
  begin
    read(c);
    sum := sum + ord(c)
  end;
  writeln(sum)
end.
