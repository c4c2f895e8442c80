<?php
// Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile.
function make($small)
{
    if (!$small) {
        return str_repeat("x", (1 << 20) - 8192);
    }
    $owner = new stdClass();
    for ($i = 0; $i < 2048; $i++) {
        $part = new stdClass();
        $part->owner = $owner; // only the cycle collector frees these
        $owner->parts[] = $part;
    }
    return $owner;
}

function down($levels)
{
    return $levels ? down($levels - 1) + 1 : 0;
}

fscanf(STDIN, "%s %d", $how, $mib);
if ($how == "deep") {
    down($mib);
} elseif ($how == "array") {
    $kept = str_repeat("x", $mib << 20);
} else {
    for ($i = 0; $i < 4 * $mib; $i++) {
        $kept[$i % $mib] = make($how == "objects");
    }
}
echo "ok\n";
