<?xml version="1.0" encoding="UTF-8"?>
<CustomField xmlns="http://soap.sforce.com/2006/04/metadata">
    <fullName>Proof__c</fullName>
    <label>Proof of Delivery</label>
    <type>Url</type>
</CustomField>
