<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Depot__c</fullName>
    <label>Depot</label>
    <length>40</length>
    <type>Text</type>
</CustomField>
