<!-- As `bare`, with Wayside's guarantees: an acknowledged read is in a synced log, and one that
     is sent twice counts once, because its key is a signature of its content. -->
<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <directoryFactory name="DirectoryFactory" class="solr.MMapDirectoryFactory"/>
  <indexConfig>
    <ramBufferSizeMB>512</ramBufferSizeMB>
  </indexConfig>
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog>
      <str name="syncLevel">FSYNC</str>
    </updateLog>
    <autoCommit>
      <maxTime>60000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>
  <updateRequestProcessorChain name="once" default="true">
    <processor class="solr.processor.SignatureUpdateProcessorFactory">
      <str name="signatureField">id</str>
      <str name="fields">time,plate,camera,checkpoint,direction,lane,speed,confidence,vehicle_class</str>
      <str name="signatureClass">solr.processor.Lookup3Signature</str>
      <bool name="overwriteDupes">false</bool>
    </processor>
    <processor class="solr.RunUpdateProcessorFactory"/>
  </updateRequestProcessorChain>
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
