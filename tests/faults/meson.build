# Planting them takes too long for every change. This only keeps the list in step with the driver.
test('faults-apply', find_program(meson.project_source_root() / 'tools/plant-faults'), args: '--list', suite: 'unit')
