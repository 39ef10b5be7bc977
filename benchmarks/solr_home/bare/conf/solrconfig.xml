<!-- No result or filter cache, so that every search is computed. No update log: the load ends
     with a hard commit, which syncs. -->
<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <directoryFactory name="DirectoryFactory" class="solr.MMapDirectoryFactory"/>
  <indexConfig>
    <ramBufferSizeMB>512</ramBufferSizeMB>
  </indexConfig>
  <updateHandler class="solr.DirectUpdateHandler2"/>
  <requestDispatcher>
    <httpCaching never304="true"/>
  </requestDispatcher>
  <requestHandler name="/select" class="solr.SearchHandler">
    <lst name="defaults">
      <str name="omitHeader">true</str>
      <str name="indent">false</str>
    </lst>
  </requestHandler>
</config>
