#pragma once

#include <cstdlib>

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace runmeter {

/// Checks a property on 100 seeded cases. RC_PARAMS, such as "seed=7 max_success=10000", asks for others.
template <class Property>
void expect_property(Property property) {
  setenv("RC_PARAMS", "seed=1", 0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace runmeter
