<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-halfarrow+json">
    <comment>Bond graph</comment>
    <sub-class-of type="application/json"/>
    <icon name="halfarrow"/>
    <glob pattern="*.bg.json" weight="60"/>
  </mime-type>
</mime-info>
