/* Makes a gateway that has the manual's example adapter, in place of a line in adapter.c. */
#include "adapters/adapter.h"
#include "protocol/base/text.h"
#include "tests/support/fake_loop.h"

FAKE(adapter_find);
__typeof__(adapter_find) real_adapter_find __asm__("__real_adapter_find");

extern const struct adapter example_adapter;

const struct adapter *fake_adapter_find(const char *name)
{
    return text_equal(name, example_adapter.name) ? &example_adapter : real_adapter_find(name);
}
