name: tracewire
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
