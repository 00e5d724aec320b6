<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/app/sysprof/web">
    <file>flame/flame.css</file>
    <file>flame/flame.js</file>
    <file>flame/svg.js</file>
    <file>page/data.js</file>
    <file>page/functions.js</file>
    <file>page/page.css</file>
    <file>page/page.js</file>
    <file>page/source.js</file>
    <file>page/timeline.js</file>
  </gresource>
</gresources>
