<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Value__c</fullName>
    <description>What the meter's dial showed.</description>
    <label>Value - kWh</label>
    <precision>12</precision>
    <scale>3</scale>
    <type>Number</type>
</CustomField>
