<!-- As `bare`, with a unique key. -->
<schema name="reads" version="1.7">
  <fieldType name="string" class="solr.StrField" docValues="true" stored="false" indexed="false"/>
  <fieldType name="date" class="solr.DatePointField" docValues="true" stored="false"/>
  <fieldType name="int" class="solr.IntPointField" docValues="true" stored="false" indexed="false"/>
  <fieldType name="float" class="solr.FloatPointField" docValues="true" stored="false" indexed="false"/>
  <fieldType name="long" class="solr.LongPointField" docValues="true" stored="false" indexed="false"/>

  <uniqueKey>id</uniqueKey>
  <field name="id" type="string" indexed="true" stored="true" docValues="false"/>
  <field name="_version_" type="long"/>
  <field name="time" type="date" indexed="true"/>
  <field name="plate" type="string" indexed="true"/>
  <field name="camera" type="string"/>
  <field name="checkpoint" type="string" indexed="true"/>
  <field name="direction" type="string"/>
  <field name="lane" type="int"/>
  <field name="speed" type="int"/>
  <field name="confidence" type="float"/>
  <field name="vehicle_class" type="string"/>
</schema>
