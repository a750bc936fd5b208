#include "core/base/budget.h"

#include "core/base/slice.h"

size_t budget_limit(struct budget *budget) {
    if (budget->limit == 0)
        budget->limit = budget->find_limit();
    return budget->limit;
}

bool budget_claim(struct budget *budget, size_t *claim, size_t bytes) {
    if (bytes == 0 && *claim == 0)
        return true;
    size_t more = bytes - *claim;
    size_t claimed = atomic_fetch_add(&budget->claimed, more) + more;
    size_t limit = budget_limit(budget);
    *claim = bytes;
    budget->taken = size_min(claimed / (limit / BUDGET_PARTS + 1), BUDGET_PARTS / 4 * 3);
    return claimed <= limit;
}
