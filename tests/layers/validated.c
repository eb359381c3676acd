#include "validated.h"

struct mock *mock;
struct scene scene;

void validate(const char *checker)
{
    set_variable("ZE_ENABLE_VALIDATION_LAYER", "1");
    set_variable(checker, "1");
    mock = MOCK('a');
    scene = make_scene(drivers_by_init(0).handles[0]);
}
