<?php
// A probe: a program of known output.
$sum = 0;

foreach (count_chars(file_get_contents("php://stdin"), 1) as $byte => $count) {
    $sum += $byte * $count;
}
echo $sum, "\n";
