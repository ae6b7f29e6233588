# For `import: true` in a Zephyr workspace's manifest, which then has `west tracewire`.
manifest:
  self:
    west-commands: zephyr/west-commands.yml
