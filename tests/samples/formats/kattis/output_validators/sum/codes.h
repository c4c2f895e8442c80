#pragma once
#define RIGHT 42
#define WRONG 43
