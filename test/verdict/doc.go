// Package verdict holds the tests that show that the suite's verdict can be trusted:
// it catches every seeded fault, and raises no alarm on correct servers of many styles.
package verdict
